"""`tensorcli debug`: the one place where a program is really executed."""
