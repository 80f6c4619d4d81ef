"""Every form of ranked lists and relevance judgements, read as `ItemRows`."""
