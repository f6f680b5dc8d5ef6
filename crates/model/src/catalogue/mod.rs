//! What each controller calls, by version and setting.
