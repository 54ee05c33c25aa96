"""The toolbar's panels, map tool and dialog."""
