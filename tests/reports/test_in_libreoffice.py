import csv
import subprocess

import clearwell
from clearwell.messages import speaking

AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,1"  # the first sheet, in UTF-8


def test_a_spreadsheet_program_shows_each_value_beside_its_class(libreoffice, saved, tmp_path):
    data = saved("样品编号,采样日期,断面,汞(μg/L)\n0031,2024-05-13,=1+1,0.04\n0032,2024-05-14,西桥,<0.01\n")
    with speaking("zh"):
        clearwell.write(clearwell.grade(data), tmp_path / "grades.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [libreoffice, profile, "--headless", "--convert-to", AS_SHOWN, "--outdir", "shown", "grades.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    (sheet,) = (tmp_path / "shown").iterdir()
    rows = csv.DictReader(sheet.read_text(encoding="utf-8").splitlines())
    assert [[row[title] for title in ("时间", "断面", "样品编号", "汞 (mg/L)", "汞类别")] for row in rows] == [
        ["2024-05-13", "=1+1", "0031", "0.00004", "I"],
        ["2024-05-14", "西桥", "0032", "<0.00001", "I"],
    ]
