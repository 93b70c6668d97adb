"""A vocabulary in the files of other tools, one file a target."""
