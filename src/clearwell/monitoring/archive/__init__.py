"""Every reading that has arrived, with its earlier values."""
