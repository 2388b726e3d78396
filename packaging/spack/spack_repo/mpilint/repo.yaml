repo:
  namespace: mpilint
  api: v2.0
