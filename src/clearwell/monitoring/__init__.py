"""The archive, rules, rounds and notices: the one place that combines jobs."""
