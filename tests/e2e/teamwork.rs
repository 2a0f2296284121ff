//! Graphs, evidence, the merge queue and teams.
