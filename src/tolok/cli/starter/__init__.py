"""`tolok init`: from what a team knows of its problem to a commented `tolok.toml`."""
