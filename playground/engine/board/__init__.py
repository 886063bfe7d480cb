"""The teacher's board: what learners' browsers report, and what the teacher makes of it."""
