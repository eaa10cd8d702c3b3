"""Results in; sentences, tables, figures and run folders out."""
