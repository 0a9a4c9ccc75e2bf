//! Who should do a task, decided with no model.
