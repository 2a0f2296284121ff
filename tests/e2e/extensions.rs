//! Users' own instructions, skills, agents, commands, hooks and plugins.
