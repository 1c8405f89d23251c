import pytest

from clearwell.grading.register import is_register


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("断面名称,城市,流域,水体类型,水质目标\n东桥,甲市,大河,河流,Ⅲ类\n西湖,甲市,大河,湖库,Ⅱ类\n", True),
        ("序号,断面名称,水质目标,经度,纬度,汇水面积\n1,东桥,3,120.1,31.2,55\n2,西湖,2,120.3,31.4,70\n", True),
        ("station,target\nTap 1,pass\nTap 2,pass\nTap 2,pass\n", True),
        ("station,city\nBridge,\nWeir,\n", False),
        ("station,city,nh3n\nBridge,A,0.2\nWeir,A,0.4\n", False),
        ("date,station,city,Zorb\n2024-01-13,Bridge,A,0.2\n2024-01-13,Weir,A,0.4\n", False),
        ("station,city\nBridge,A\nBridge,B\n", False),
        ("name,min,max\npH,6,9\n", False),
        ("", False),
    ],
)
def test_a_register_is_told_from_other_files(saved, text, expected):
    assert is_register(saved(text)) is expected
