//! Instructions, skills, agents, commands, hooks and plugins, as users keep them.
