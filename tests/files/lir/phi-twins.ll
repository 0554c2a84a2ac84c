; test: compile --target arm
; IMPROVES: phi-offsets instructions

; An unrolled loop's remainder leaves two phis for each pointer, one of which is undefined if it did not run.
define void @twins(ptr %p, ptr %q, i1 %runs) {
entry:
  br i1 %runs, label %remainder, label %after
remainder:
  %next = load volatile ptr, ptr %p
  %other = load volatile ptr, ptr %q
  br label %after
after:
  %whole = phi ptr [ %p, %entry ], [ %next, %remainder ]
  %partial = phi ptr [ poison, %entry ], [ %next, %remainder ]
  ; ^ REMARK: done phi-offsets: replaced a phi by another one that has the same value
  %unlike = phi ptr [ poison, %entry ], [ %other, %remainder ]
  ; ^ REMARK-NOT: phi-offsets
  store volatile ptr %whole, ptr %q
  store volatile ptr %partial, ptr %q
  store volatile ptr %unlike, ptr %q
  ret void
}
