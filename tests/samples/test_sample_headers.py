import pytest

from cbr_gis.errors import InputError
from cbr_gis.samples import FIELDS, read_samples
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.vocabulary import ALONE, NAMES, WEAK, WORDS, words
from cbr_gis.settings import Settings

HEADERS = {
    "sample_id": ["Sample No.", "SampleID", "Lab Ref", "Muestra N°", "Nº da amostra", "Échantillon", "Lab. Sample No"],
    "hole": ["Trial Pit No", "BH/TP", "Calicata", "Furo", "N° sondage", "Location ID", "Test Pit #", "TP No."],
    "chainage": ["Ch. (km)", "Station", "Progresiva", "Estaca", "P.K.", "Design Chainage", "Location / Chainage",
                 "Chanage"],
    "offset": ["Offset from CL (m)", "Offset (L/R)"],
    "x": ["Easting (m)", "X", "Este", "UTM_X", "X (UTM)", "Easting WGS84"],
    "depth": ["Depth (m bgl)", "Profundidad (m)", "Prof. (cm)", "Depth from", "Depth of sample"],
    "gravel": ["% Gravel", "Gravel (>4.75 mm)", "Grava (%)", "Gravel content"],
    "fines": ["Silt/ Clay", "Fines (<0.075mm)", "Silt & Clay %", "% Finos", "FC (%)"],
    "ll": ["L.L.", "LL(%)", "Liquid Limit, wL", "Límite líquido", "Limite de liquidité", "liquid_limit", "LIQUIDLIMIT"],
    "pl": ["P.L. %", "LP", "Limite de Plasticidade", "Wp"],
    "pi": ["P.I", "Ip", "Índice de plasticidad", "Plasticity Index (PI)"],
    "mdd": ["MDD (g/cc)", "Max. Dry Density", "γd max (kN/m³)", "Densidad seca máxima", "ρd OPN", "Mod AASHTO MDD"],
    "omc": ["O.M.C.", "Optimum Moisture Content (%)", "Umidade ótima", "wOPN", "Moisture content (optimum)"],
    "moisture": ["NMC", "Natural Moisture Content", "w (%)", "Teneur en eau", "Field moisture", "Humedad natural"],
    "swell": ["CBR swell (%)", "Expansão"],
    "cbr": ["C.B.R.", "CBR (%)", "ISC", "CBR at 95% MDD", "CBR @ OMC", "Indice CBR", "California Bearing Ratio",
            "CBR at natural moisture content", "CBR (field moisture)"],
    "cbr_soaked": ["Soaked CBR", "CBR 4 days", "CBR saturado", "CBR après immersion", "CBR (S)", "CBRsoaked",
                   "Soaked CBR at field density"],
    "cbr_unsoaked": ["CBR (Unsoaked)", "Un-soaked CBR", "IPI", "CBR sin saturar", "CBR (US)"],
    "cbr_in_situ": ["Field CBR", "In-situ CBR", "CBR de campo"],
    "cbr_dcp": ["DCP CBR", "CBR from DCP", "In situ CBR (DCP)", "Estimated CBR (DCP)"],
    "dcp_rate": ["DN (mm/blow)", "DCP index", "DCP (mm/blow)"],
    "": ["Predicted CBR", "Design CBR", "cbr_p50", "Sand equivalent", "Dry density", "Linear shrinkage", "Date", "S.No",
         "Depth to rock (m)", "CBR dry density", "Fine sand", "CBR class", "PI x P425",
         "CBR test no", "Subgrade CBR min. required", "Clay activity", "Depth of topsoil", "Moisture after soaking",
         "CBR specimen moisture", "Moisture after soaking", "Free swell ratio", "Lime recommended (%)"],
}  # fmt: skip


@pytest.mark.parametrize(("text", "field"), [(text, field) for field, texts in HEADERS.items() for text in texts])
def test_header_names(text, field):
    assert meaning_of(Header((text,))).field == field


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("% passing 0.075 mm", 0.075), ("#200", 0.075), ("Pasa N°200", 0.075), ("P200", 0.075), ("p425", 0.425),
        ("Passing 75 µm", 0.075), ("75 micron", 0.075), ("Passant à 80µm", 0.08), ("0,075", 0.075), ("No. 4", 4.75),
        ('Pasa 3/4"', 19.05), ("4.75mm", 4.75), ("% < 2 mm", 2), ("Passing No.10 (2.0 mm)", 2), ("CBR 2.5 mm", 0),
        ("2021", 0), ("Passing 63um", 0.063), ("Passing 0.075", 0.075), ("Sieve 1.2.3", 0), ('Pasa 1½"', 38.1),
    ],
)  # fmt: skip
def test_sieve_sizes(text, size):
    assert meaning_of(Header((text,))).size == pytest.approx(size)


def test_the_vocabulary_is_written_as_it_is_looked_up():
    phrases = [*NAMES, *ALONE, *WEAK, *(phrase for each in WORDS.values() for phrase in each.all)]
    assert [phrase for phrase in phrases if words(phrase) != phrase] == []
    assert {*NAMES.values(), *ALONE.values(), *WEAK.values()} <= {"", *FIELDS}


def test_column_option_settles_unknown_headers(read):
    table = read("Ref,Where,A,B\nP1,1+000,4,7", column=["chainage=where", "soaked=A", "cbr_unsoaked='B'"])
    assert table.loc[0, ["chainage", "cbr_soaked", "cbr_unsoaked"]].tolist() == [1000, 4, 7]


def test_column_option_for_cbr_keeps_the_kind_in_its_header(read):
    table = read("id,Strength 4 days soak,CBR 2\nP1,4,9", column="cbr=Strength 4 days soak")
    assert table.loc[0, ["cbr", "cbr_kind"]].tolist() == [4, "soaked"]


def test_column_option_can_turn_a_field_off(read):
    assert read("id,moisture,cbr\nP1,20,4", column="moisture=")["moisture"].isna().all()


@pytest.mark.parametrize(("column", "message"), [("cbr=Nope", "'Nope'.*'id', 'cbr'"), ("colour=id", "FIELD=HEADER")])
def test_a_wrong_column_option_lists_the_choices(read, column, message):
    with pytest.raises(InputError, match=message):
        read("id,cbr\nP1,4", column=column)


def test_two_columns_for_one_field_are_not_guessed(read):
    with pytest.raises(InputError, match=r"'CBR lab A' and 'CBR lab B'.*--column") as error:
        read("id,CBR lab A,CBR lab B\nP1,4,9")
    assert [each["header"] for each in error.value.details["columns"]] == ["id", "CBR lab A", "CBR lab B"]


def test_two_columns_for_a_lesser_field_do_not_stop_the_job(saved):
    samples = read_samples(saved("id,Moisture top,Moisture base,CBR\nP1,20,22,4"))
    assert samples.table["moisture"].isna().all()
    assert '--column "moisture=Moisture top"' in samples.notes[0]


SUMMARIES = {
    "Spanish": """
        CUADRO RESUMEN
        N°;Calicata;Progresiva (km);Prof. (m);Granulometría (% que pasa);;Límites;;Proctor;;CBR (0.1");
        ;;;;N°10;N°200;L.L.;I.P.;M.D.S.;O.C.H.;95% MDS;100% MDS
        1;C-1;0+310;0,20 - 1,50;95;65;42;18;1,55;22,5;4,5;7
        """,
    "Portuguese": """
        Furo;Estaca;Profundidade (m);;LL;IP;% passando na peneira;;Compactação;;I.S.C.;
        ;;de;a;;;10;200;h ót (%);Dmáx (g/cm³);Exp. (%);ISC (%)
        C-1;15+10,00;0,20;1,50;42;18;95;65;22,5;1,550;1,8;4,5
        """,
    "French": """
        Sondage;PK;Prof. (m);Passant 2 mm;Passant 80 µm;WL;IP;VBS;γd OPM (t/m3);W OPM (%);CBR à 95% OPM
        C-1;PK 0+310;0,2-1,5;95;65;42;18;1,2;1,55;22,5;4,5
        """,
}


@pytest.mark.parametrize("language", SUMMARIES)
def test_one_summary_sheet_in_each_language(read, language):
    names = ["hole", "chainage", "depth", "gravel", "fines", "ll", "pi", "mdd", "omc", "cbr"]
    assert read(SUMMARIES[language])[names].to_numpy().tolist() == [["C-1", 310, 0.2, 5, 65, 42, 18, 1.55, 22.5, 4.5]]


def test_no_usable_column_offers_the_correction(read):
    with pytest.raises(InputError, match=r"no usable column.*'alpha', 'beta'.*--column") as error:
        read("alpha,beta\n1,2")
    assert error.value.details["fields"] == FIELDS


def test_every_header_is_reported_with_its_unit(saved):
    samples = read_samples(saved("Pit,MDD,Rival,Weather\nP1,1850,6,wet"), Settings(compare="Rival"))
    assert [(each["header"], each["field"], each["unit"]) for each in samples.columns] == [
        ("Pit", "hole", ""),
        ("MDD", "mdd", "kg/m³"),
        ("Rival", "compare:Rival", ""),
        ("Weather", None, ""),
    ]
    assert samples.table["compare:Rival"].tolist() == [6]
