; title: Accesses that move their pointer
; look: The loop's load also advances its pointer. In `link` the old pointer lives on, so the indexed store is split again.
; pass: arm-indexing, two-address
target triple = "armv7a-unknown-linux-gnueabihf"

define float @total(ptr %from, ptr %end) {
entry:
  br label %add

add:
  %p = phi ptr [ %from, %entry ], [ %next, %add ]
  %sum = phi float [ 0.0, %entry ], [ %new, %add ]
  %x = load float, ptr %p
  %new = fadd float %sum, %x
  %next = getelementptr i8, ptr %p, i32 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %add, label %done

done:
  ret float %new
}

define void @link(ptr %node, i32 %value) {
  %field = getelementptr i8, ptr %node, i32 8
  store i32 %value, ptr %field
  store ptr %field, ptr %node
  ret void
}
