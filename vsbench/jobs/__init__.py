"""From a request to stored jobs: plan, dispatch, an executor, then a worker's attempt."""
