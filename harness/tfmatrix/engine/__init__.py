"""Each era's commands, diagnostics and plans. It builds arguments and parses text, and runs nothing."""
