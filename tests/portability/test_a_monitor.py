"""The monitor's locks, open files and worker processes, which differ on Windows."""

import pandas as pd

import clearwell


def test_a_monitor_reads_a_folder_trains_in_processes_and_leaves_no_file_open(tmp_path):
    (inbox := tmp_path / "我的 导出 #1 (100%)").mkdir()
    rows = pd.DataFrame(
        {"监测时间": pd.date_range("2024-05-01", periods=32), "氨氮": [0.29, 0.3, 0.31] * 10 + [1.3, 1.4]}
    )
    rows.to_csv(inbox / "东门桥.csv", index=False, encoding="gb18030", lineterminator="\r\n")
    monitor = clearwell.Monitor(tmp_path / "数据")
    monitor.add_source("folder", "记录仪", folder=inbox, station="{file}")
    monitor.watch("氨氮", "3d", limit=1)
    result = monitor.update(workers=2)
    assert (result.facts["trained"], result.table[["station", "state"]].to_numpy().tolist()) == (
        1,
        [["东门桥", "warning"]],
    )
    monitor.backup(tmp_path / "备份")
    (tmp_path / "数据").rename(tmp_path / "moved")
    assert (
        clearwell.Monitor(tmp_path / "备份").alerts().table.equals(clearwell.Monitor(tmp_path / "moved").alerts().table)
    )
