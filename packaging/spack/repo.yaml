repo:
  namespace: mpilint
