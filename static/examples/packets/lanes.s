// title: HVX lanes
// look: There are slots enough, but the first multiply takes both multiply lanes.
// error: lane-conflict
// view: packets
{ v0.tmp = vmem(r0++#1)
  v3:2.w = vmpy(v0.h,v4.h)
  v5.w = vdmpy(v0.h,r2.b) }
