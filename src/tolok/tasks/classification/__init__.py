"""Binary, multiclass and multilabel classification."""
