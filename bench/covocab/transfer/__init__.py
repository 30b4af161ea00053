"""Transfer cases: a pretrained encoder learns a task in one language and is tested in another."""
