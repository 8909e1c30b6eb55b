"""Tools for testing lessons: in a kernel (`kernel`, `notebook`) and in Chromium (`servers`, `page`)."""
