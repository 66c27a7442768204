!> The Fortran API. docs/fortran.md describes it.
module dtfft
  use dtfft_advisor
  use dtfft_constants
  use dtfft_field_lists, only: dtfft_field, dtfft_fields, dtfft_components, dtfft_number
  use dtfft_files
  use dtfft_formulas
  use dtfft_layouts, only: dtfft_layout, dtfft_wavenumber, dtfft_half_spectrum_weight, dtfft_as_complex
  use dtfft_plan_options, only: dtfft_options
  use dtfft_plans, only: dtfft_plan
  use dtfft_system
  implicit none
  public
end module
