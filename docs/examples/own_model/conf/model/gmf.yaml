name: gmf
_target_: gmf.Gmf
embedding: 32
