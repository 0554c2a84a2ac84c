; A CPU that only the text names may be replaced, with a warning for each place that names one.
; test: compile
; TARGET: hexagon hexagonv68
target triple = "hexagon"

; CHECK-LABEL: known:
define void @known() "target-cpu"="hexagonv68" {
  ret void
}

; CHECK-LABEL: old:
define void @old() "target-cpu"="hexagonv55" { ; warning[other-machine]: `hexagonv68` replaces `hexagonv55`
  ret void
}
