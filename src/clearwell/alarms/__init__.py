"""Raising, clearing and acknowledging alarms. It knows no water, no words and no clock."""

from clearwell.alarms.alarm_list import Alarm, AlarmList, Condition

__all__ = ["Alarm", "AlarmList", "Condition"]
