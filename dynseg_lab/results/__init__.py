"""What a fit or a prediction found, as every interface shows and exports it. Start at `result.Result`."""
