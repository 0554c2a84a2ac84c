; RUN: llc -mtriple=hexagon -mattr=+long-calls -relocation-model=pic < %s
; test: compile
; warning[ignored-option]: `-mattr=+long-calls` is ignored
; warning[ignored-option]: `-relocation-model=pic` is ignored
; CHECK-LABEL: plain:
define void @plain() {
  ret void
}
