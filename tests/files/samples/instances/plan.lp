\ a comment
Maximize
 gain: 1.5 x + 3 y
Subject To
 wood: 2 x + y <= 7
 work: x - y >= 1
Bounds
 x <= 4
General
 y
End
