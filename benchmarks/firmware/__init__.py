"""Flash bytes of linked images of real code, for Cortex-M4 and RV32."""
