//! Agent packs that are installed for the project or the user.
