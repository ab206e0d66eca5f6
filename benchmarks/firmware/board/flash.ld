/* Flash and RAM as on a microcontroller, for lld and GNU ld alike. qemu loads the data in place. */
ENTRY(_start)
PHDRS { flash PT_LOAD FLAGS(5); ram PT_LOAD FLAGS(6); tls PT_TLS; }
SECTIONS {
    . = 0x08000000;
    .text : { *(.text .text.*) } :flash
    .rodata : { *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.*) }
    . = 0x20000000;
    .data : { *(.data .data.* .got .got.*) __global_pointer$ = . + 0x800; *(.sdata .sdata.*) } :ram
    /* picolibc's errno is local to the one thread. */
    .tdata : ALIGN(8) { __tls_base = .; *(.tdata .tdata.*) } :ram :tls
    .tbss : { *(.tbss .tbss.*) } :ram :tls
    __arm32_tls_tcb_offset = 8;
    .bss : {
        . += SIZEOF(.tbss) + 8;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(8);
        __heap_start = .;
        . += 8M;
        __heap_end = .;
    } :ram
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.* .eh_frame) }
}
