; title: A branch out of reach
; look: The assembly in between is too long for a conditional jump, which gets a constant extender.
; pass: hexagon-branch-relax
target triple = "hexagon"

define void @skip(i1 %wanted) {
entry:
  br i1 %wanted, label %long, label %done

long:
  call void asm sideeffect ".space 100000", ""()
  br label %done

done:
  call void asm sideeffect "nop", ""()
  ret void
}
