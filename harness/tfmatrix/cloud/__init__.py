"""The cloud inside a cell: the listener, replies, sign-in and the emulator."""
