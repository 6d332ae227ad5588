extern "C" const char* demo_settings() {
  return "settings:"
#ifdef __OPTIMIZE__
         " optimised"
#endif
#ifdef NDEBUG
         " NDEBUG"
#endif
#ifdef FLAG
         " FLAG"
#endif
#if __cplusplus >= 202002L
         " C++20"
#endif
      ;
}
