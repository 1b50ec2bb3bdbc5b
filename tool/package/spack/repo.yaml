repo:
  namespace: resil
