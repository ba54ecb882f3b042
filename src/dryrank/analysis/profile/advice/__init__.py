"""A module for each kind of advice. Each proposes a change, and retiming says what it gains."""
