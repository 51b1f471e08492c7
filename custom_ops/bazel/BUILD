# Repository rules for WORKSPACE.
