"""The one exporter: `files` says what a result becomes, and `folder` puts that in place safely."""
