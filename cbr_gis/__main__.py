from cbr_gis.cli import run

if __name__ == "__main__":
    run()
