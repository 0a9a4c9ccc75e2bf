//! Ralph, who watches a backlog of GitHub issues.
