; title: A loop with two entries
; look: Lanes enter the cycle at different blocks. It gets one header, so that the wave can run it under one mask.
; pass: fix-irreducible, si-pre-emit-peephole
; view: graph
target triple = "amdgcn-amd-amdhsa"

define i32 @zigzag(i32 %x, i1 %falls) {
entry:
  br i1 %falls, label %fall, label %rise
rise:
  %low = phi i32 [ %x, %entry ], [ %halved, %fall ]
  %raised = mul i32 %low, 5
  br label %fall
fall:
  %high = phi i32 [ %x, %entry ], [ %raised, %rise ]
  %halved = lshr i32 %high, 3
  %large = icmp ugt i32 %halved, 9
  br i1 %large, label %rise, label %exit
exit:
  ret i32 %halved
}
