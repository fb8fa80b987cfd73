"""Two small tables, saved in the ways that people save them, and the files that must be asked about."""

import re
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from emlib import datasets, read_table
from emlib.datasets import cells, reading

WESTERN = pd.DataFrame(
    {"site": ["Zürich", "Köln, Süd", "Genève"], "t (°C)": [39.1, np.nan, -1.5], "count": [3, 12, 1500]}
)
CHINESE = pd.DataFrame({"品种": ["山鸢尾", "变色鸢尾", "山鸢尾"], "长度": [1.4, 4.75, np.nan], "编号": [1, 2, 3]})


def text(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def book(**sheets):
    file = BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, [None if pd.isna(value) else value for value in row])
    return file.getvalue()


def grid(table):
    return [list(table.columns), *table.to_numpy().tolist()]


WAYS = {
    "clean": lambda table, _: text(table).encode(),
    "tabs": lambda table, _: text(table, sep="\t").encode(),
    "semicolons": lambda table, _: text(table, sep=";").encode(),
    "decimal commas": lambda table, _: text(table, sep=";", decimal=",").encode(),
    "quoted decimal commas": lambda table, _: text(table, decimal=",").encode(),
    "BOM": lambda table, _: text(table).encode("utf-8-sig"),
    "Unicode text": lambda table, _: text(table, sep="\t").encode("utf-16"),
    "Windows": lambda table, legacy: text(table).replace("\n", "\r\n").encode(legacy),
    "old Mac line ends": lambda table, _: text(table).replace("\n", "\r").encode(),
    "title": lambda table, _: f"Survey of 2024\n\n{text(table)}".encode(),
    "padded title": lambda table, _: f"Survey,,\n,,\n{text(table)},,\n".encode(),
    "empty rows": lambda table, _: text(table).replace("\n", "\n\n").encode(),
    "empty last column": lambda table, _: text(table).replace("\n", ",\n").encode(),
    "NA": lambda table, _: text(table, na_rep="NA").encode(),
    "question mark": lambda table, _: text(table, na_rep="?").encode(),
    "all at once": lambda table, legacy: f"A, b\n\n{text(table, sep=';', decimal=',', na_rep='?')};;\n".encode(legacy),
    "xlsx": lambda table, _: book(data=grid(table)),
    "xlsx with a title": lambda table, _: book(data=[["Survey"], [], *grid(table)]),
    "xlsx with NA and notes": lambda table, _: book(notes=[["Read me"]], data=grid(table.astype(object).fillna("NA"))),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("table", "legacy"), [(WESTERN, "cp1252"), (CHINESE, "gbk")], ids=["western", "chinese"])
def test_an_ordinary_file_gives_the_same_table(table, legacy, way, tmp_path):
    (path := tmp_path / "table").write_bytes(WAYS[way](table, legacy))
    assert_frame_equal(read_table(path), table, check_exact=True)


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (
            "a;x\np;3\nq;1,234\n",
            "Line 3: column 'x' has '1,234'.*1234 or 1.234.*decimal=",
            {"decimal": ","},
            [3, 1.234],
        ),
        ('a,x\np,3\nq,"1,234"\n', "Line 3.*'1,234'.*decimal=", {"decimal": "."}, [3, 1234]),
        ("a\tx\np\t3\nq\t1.234\n", "Line 3.*'1.234'.*decimal=", {"decimal": ","}, [3, 1234]),
        ("a;b;x\n1.5;1,5;1,234\n", "Line 2.*'1,234'.*decimal=", {"decimal": ",", "text": "a"}, [1.234]),
        ("x\n1,5\n2,5\n", "Line 2.*separator=';'", {"separator": ";"}, [1.5, 2.5]),
        ("a, b, c;x\n1,5;2,5\n3,5;4,5\n", "separator=';'", {"separator": ";"}, [2.5, 4.5]),
        ("a,x\n1,2\n3,<5\n4,6\n", r"Line 3.*'<5'.*missing=\['<5'\]", {"missing": ["<5"]}, [2, np.nan, 6]),
        ("a,x\ncm,kg\n1,2\n3,4\n", r"Line 2.*'cm'.*skip=\[2\]", {"skip": [2]}, [2, 4]),
        ("a,x\np,2\nq,4\nTotal,6\n", r"Line 4.*'Total'.*skip=\[4\]", {"skip": [4]}, [2, 4]),
        ("a,x\n1,2\n3,4,5\n6,7\n", r"Line 3.*3 fields.*skip=\[3\]", {"skip": 3}, [2, 7]),
        ("a,b,x\n1,2,3\n4,5\n6,7,8\n", r"Line 3.*2 fields.*skip=\[3\]", {"skip": [3]}, [3, 8]),
        ("a,2019,x\np,1,2\n", "Line 1.*'2019'.*header=1", {"header": 1}, [2]),
        ("By,Ann\na,x\n1,2\n3,4\n", "Line 2.*'a'.*header=2", {"header": 2}, [2, 4]),
        ("a,x\n1,12\n2,13\n3,13A\n", r"Line 4.*'13A'.*text=\['x'\]", {"text": ["x"]}, ["12", "13", "13A"]),
        ("a;x\n1;1.5\n2;2,5\n", "Line 3.*'2,5'.*same way", {"text": ["x"]}, ["1.5", "2,5"]),
        ("a x\n31 150.5\n45 180.2\n", "Line 3.*separator=' '", {"separator": " "}, [150.5, 180.2]),
        (",b,x\nbob,-,-\nal,2,3\ncy,7,8\n", r"Line 2.*missing=\['-'\]", {"missing": "-"}, [np.nan, 3, 8]),
        (",b,x\nunit,kg,cm\nal,2,3\ncy,7,8\n", r"Line 2.*skip=\[2\]", {"skip": 2}, [3, 8]),
        ("Device,X1\nrate,100\n\na,b,x\n1,2,3\n", "Line 4.*header=4", {"header": 4}, [3]),
        ("a,x\n1,2\n3,1e999\n", "Line 3.*'1e999'", {"missing": "1e999"}, [2, np.nan]),
    ],
)
def test_an_ambiguous_file_names_the_line_the_value_and_the_cure(content, message, options, expected):
    with pytest.raises(ValueError, match=message):
        read_table(content.encode())
    np.testing.assert_array_equal(read_table(content.encode(), **options)["x"].tolist(), expected)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;x\n0,5;1,234\n", [1.234]),
        ("a;x\n0,5;1.234\n", [1234]),
        ('a,x\n0.5,"1,234"\n', [1234]),
        ("a,x\n1,1.234\n", [1.234]),
        ("a;x\n1;1\u00a0234,5\n2;−3\n", [1234.5, -3]),
        ("a,x\n1,007\n2,12\n", ["007", "12"]),
        ("a,x\n1,12345678901234567891\n", ["12345678901234567891"]),
        (",x\n0,NA\n1,2\n", [np.nan, 2]),
        ("x\n1.5\n2\n", [1.5, 2]),
    ],
)
def test_what_the_file_itself_settles(content, expected):
    np.testing.assert_array_equal(read_table(content.encode())["x"].tolist(), expected)


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", ".")]),
    st.sampled_from([None, 3]),
)
def test_numbers_come_back_exactly_or_the_reader_is_asked(values, style, digits):
    table = pd.DataFrame({"name": "row", "x": [value if digits is None else round(value, digits) for value in values]})
    content = text(table, sep=style[0], decimal=style[1]).encode()
    try:
        found = read_table(content)
    except ValueError as error:
        found = read_table(content, decimal=style[1]) if "decimal=" in str(error) else None
    assert found["x"].tolist() == table["x"].tolist()


def test_a_file_without_names_loses_no_row():
    with pytest.raises(ValueError, match=r"Line 1.*'5\.1'.*header=0"):
        read_table(b"5.1,setosa\n4.9,setosa\n")
    assert read_table(b"5.1,setosa\n4.9,setosa\n", header=0)["column 1"].tolist() == [5.1, 4.9]


def test_columns_with_one_name_or_none_are_all_kept():
    assert list(read_table(b"x,x,,y\n1,2,3,4\n").columns) == ["x", "x (column 2)", "column 3", "y"]


def test_a_line_break_in_a_cell_does_not_shift_the_line_numbers():
    with pytest.raises(ValueError, match="Line 5"):
        read_table(b'a,x\n"two\nlines",1\nb,2\nc,oops\n')


def test_two_sheets_of_numbers_need_a_choice():
    content = book(first=[["x"], [1.234]], second=[["x"], [2]])
    with pytest.raises(ValueError, match=r"'first' and 'second'.*sheet="):
        read_table(content)
    assert read_table(content, sheet="first", decimal=",")["x"].tolist() == [1.234]
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read_table(content, sheet="third")


def test_plain_text_is_not_reported_as_a_windows_file():
    assert "ascii" in read_table(text(datasets.penguins()).encode()).attrs["reading"]


@pytest.mark.parametrize(
    ("names", "words", "encoding"),
    [
        ("Größe;Alter;Gruppe", ["a", "b"], "cp1252"),
        ("população;idade;tipo", ["a", "b"], "cp1252"),
        ("height;age;sex", ["男", "女"], "gbk"),
        ("身高;年龄;表情", ["😀", "𠮷田"], "gb18030"),
        ("身高;年龄;城市", ["上海", "北京"], "utf-16-le"),
    ],
)
def test_a_few_words_among_many_numbers_are_enough(names, words, encoding):
    numbers = np.random.default_rng(0).normal(50, 9, (300, 2)).round(1)
    lines = [names, *(f"{x};{y};{words[i % 2]}" for i, (x, y) in enumerate(numbers))]
    table = read_table("\r\n".join(lines).encode(encoding))
    assert list(table.columns) == names.split(";")
    assert table.iloc[:2, 2].tolist() == words


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        ("Рост;Город|170;Москва|165;Казань", "cp1251"),
        ("體重;城市|60;台北|55;高雄", "cp950"),
        ("몸무게;도시|60;서울|55;부산", "cp949"),
        ("体重;スコア|60;東京|55;さくら", "cp932"),
    ],
)
def test_other_windows_encodings_get_a_message_whose_advice_works(lines, encoding):
    content = lines.replace("|", "\r\n").encode(encoding)
    with pytest.raises(ValueError, match="encoding is unclear") as error:
        read_table(content)
    advised = str(error.value).split('"')[1]
    assert read_table(content, encoding=advised).equals(read_table(lines.replace("|", "\n").encode()))


def test_a_row_of_totals_needs_no_label_to_be_noticed():
    records = "".join(f"{i},{1.5 * i},{i % 3}\n" for i in range(1, 7))
    with pytest.raises(ValueError, match=r"line 8 is the sum.*skip=\[8\]"):
        read_table(content := f"id,x,y\n{records},31.5,6\n".encode())
    assert len(read_table(content, skip=[8])) == 6
    assert len(read_table(f"id,x,y\n{records},31.5,2\n".encode())) == 7
    assert len(read_table(b"x\n1\n" + b"0\n" * 20 + b"1\n")) == 22


def test_another_encoding_can_be_named_and_the_one_used_is_reported():
    table = read_table("рост,вес\n170,60\n".encode("cp1251"), encoding="cp1251")
    assert list(table.columns) == ["рост", "вес"]
    assert table.attrs["reading"] == "Read as cp1251 text separated by ',', with the column names on line 1."


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "empty"),
        (b"a,b\n", {}, "no rows"),
        (b'a,b\n1,2\n"3,4\n5,6\n', {}, "Line 3 has a quotation mark"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "neither text nor"),
        (book(data=[["x"], [1]])[:900], {}, "neither text nor"),
        (b"a,b\n\xe9,2\n", {"encoding": "utf-8"}, "encoding="),
        (b"a,b\n1,2\n", {"decimal": ";"}, "decimal must"),
        (b"a,b\n1,2\n", {"header": 9}, "header=9"),
        (b"a,b\n1,2\n", {"text": ["c"]}, "text names 'c'"),
        (b"a," * 1001 + b"b\n", {}, "limit is 1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_or_option_gets_a_clear_error(content, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read_table(content, **options)


def test_a_large_file_is_refused_unread(tmp_path, monkeypatch):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(reading.MOST_BYTES + 1)
    monkeypatch.setattr(type(path), "read_bytes", None)
    with pytest.raises(ValueError, match="limit is 20 MB"):
        read_table(path)


@pytest.mark.parametrize(("limit", "message"), [("MOST_CELLS", "reaches row 4"), ("MOST_UNPACKED_BYTES", "unpacks")])
def test_a_large_workbook_is_refused(limit, message, monkeypatch):
    monkeypatch.setattr(reading, limit, 10)
    with pytest.raises(ValueError, match=message):
        read_table(book(data=grid(WESTERN)))


@given(st.lists(st.text("019eE+-.,", min_size=1, max_size=5), min_size=1, max_size=2), st.sampled_from(".,"))
def test_a_whole_column_is_read_as_its_cells_would_be_one_by_one(column, mark):
    expected = [cells.as_number(cell, mark) for cell in column]
    found = cells._as_numbers(column, "".join(column), mark)
    assert found is None if None in expected else found.tolist() == expected


def test_a_marker_of_gaps_also_matches_a_number_in_a_workbook():
    np.testing.assert_array_equal(read_table(book(data=[["x"], [-999], [2.5]]), missing=[-999])["x"], [np.nan, 2.5])


def test_accents_are_composed_and_spaces_dropped():
    assert read_table("a,x\nZu\u0308rich ,1\n".encode())["a"].tolist() == ["Zürich"]
