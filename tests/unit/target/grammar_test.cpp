#include "support/errors.hpp"
#include "target/grammar.hpp"

#include <random>

namespace cupack::target {
namespace {

using base::ErrorKind;
using test::refuses;

std::string parsed(std::string_view text, Dialect dialect = Dialect::cupack) {
  return parse_request(text, dialect).text();
}

TEST(Grammar, UnderstandsEverySpellingAndDropsNone) {
  EXPECT_EQ(parsed("8.0;8.6 9.0+PTX"), "sm_80,sm_86,sm_90,compute_90");
  EXPECT_EQ(parsed("SM_90A"), "sm_90a");
  EXPECT_EQ(parsed("86-virtual;120-virtual"), "compute_86,compute_120");
  EXPECT_EQ(parsed("90-real, 9.0,sm_90\r\n"), "sm_90");
  EXPECT_EQ(parsed("10.0f+ptx 70?"), "sm_100f,compute_100f,sm_70?");
  EXPECT_EQ(parsed("70? 70"), "sm_70");
  EXPECT_EQ(parsed("ALL-major Native"), "native,all-major");
}

TEST(Grammar, NewestAndOptionalNativeAreWordsToo) {
  EXPECT_EQ(parsed("Newest"), "newest-real");
  EXPECT_EQ(parsed("newest+PTX"), "newest-real,newest-virtual");
  EXPECT_EQ(parsed("80 newest-virtual native?"), "sm_80,native?,newest-virtual");
  EXPECT_EQ(parsed("native? native"), "native");
  EXPECT_EQ(parsed("newest", Dialect::cmake), "newest-real,newest-virtual");
  EXPECT_EQ(parsed(parsed("newest"), Dialect::cmake), "newest-real");
  for (const auto* word : {"newest", "newest-virtual", "native?"}) {
    EXPECT_TRUE(refuses([&] { parse_targets(word); }, ErrorKind::usage, "must name"));
  }
}

TEST(Grammar, OrdersTargetsAsNumbers) { EXPECT_EQ(parsed("12.1 100 75"), "sm_75,sm_100,sm_121"); }

TEST(Grammar, ReadsOtherToolsVariablesAsTheyDo) {
  EXPECT_EQ(parsed("80;86-real;90-virtual", Dialect::cmake), "sm_80,compute_80,sm_86,compute_90");
  EXPECT_EQ(parsed("Ampere;9.0a", Dialect::torch), "sm_80,sm_86,compute_86,sm_90a");
  EXPECT_EQ(parsed("Rubin;Blackwell+Tegra", Dialect::torch), "sm_107,compute_107,sm_110");
}

TEST(Grammar, RefusesAWordByName) {
  for (const std::string word :
       {"8.0a", "90f", "sm_9", "12", "8.10", "8.", "080", "90af", "90??", "Ampere", "all?",
        "newesta", "compute_90-real", "sm_90-virtual", "99999999999999999999"}) {
    EXPECT_TRUE(refuses([&] { parse_request("80," + word); }, ErrorKind::usage, base::quote(word)));
  }
  EXPECT_TRUE(refuses([] { parse_request(" ,;"); }, ErrorKind::usage, "is empty"));
  EXPECT_TRUE(refuses([] { parse_targets("80,native"); }, ErrorKind::usage, "must name"));
}

/// Makes a request, and beside it one of the many ways in which a person might write it.
class Author {
public:
  explicit Author(unsigned seed) : random_(seed) {
    for (auto words = 1 + below(8); words > 0; --words) {
      for (const char c : word()) {
        text += below(4) == 0 ? base::upper({&c, 1})[0] : c;
      }
      text += pick({",", ";", " ", ", ", "\t", "\r\n"});
    }
    for (const auto& target : meant.required) {
      meant.if_supported.erase(target);
    }
  }

  Request meant;
  std::string text;

private:
  int below(unsigned limit) { return static_cast<int>(random_() % limit); }
  std::string pick(const base::Strings& choices) { return choices[below(choices.size())]; }

  std::string word() {
    if (below(10) == 0) {
      const int which = below(3);
      (which == 0 ? meant.native : (which == 1 ? meant.all : meant.all_major)) = true;
      return base::Strings{"native", "all", "all-major"}[which];
    }
    Target target{{5 + below(10), below(10)}, static_cast<Scope>(below(3))};
    target.scope = target.can_exist() ? target.scope : Scope::plain;
    const auto suffix = base::Strings{"", "f", "a"}[static_cast<int>(target.scope)];
    const auto plain = std::to_string(target.capability.number()) + suffix;
    const auto number = pick({plain, target.capability.text() + suffix});

    const std::string mark = below(4) == 0 ? "?" : "";
    auto& targets = mark.empty() ? meant.required : meant.if_supported;
    switch (below(3)) {
    case 0:
      targets.insert(target);
      return pick({number, "sm_" + plain, number + "-real"}) + mark;
    case 1:
      targets.insert(target.as_ptx());
      return pick({"compute_" + plain, number + "-virtual"}) + mark;
    default:
      targets.insert({target, target.as_ptx()});
      return number + "+ptx" + mark;
    }
  }

  std::mt19937 random_;
};

TEST(Grammar, AnySpellingOfAnyRequestRoundTrips) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const Author author(seed);
    SCOPED_TRACE(author.text);
    const Request request = parse_request(author.text);
    ASSERT_TRUE(request == author.meant) << request.text() << " is not " << author.meant.text();
    for (const auto dialect : {Dialect::cupack, Dialect::cmake, Dialect::torch}) {
      ASSERT_TRUE(parse_request(request.text(), dialect) == request);
    }
    for (const auto& target : request.required) {
      ASSERT_TRUE(Target::from_name(target.name()) == target);
    }
  }
}

TEST(Target, HasJustOneStoredName) {
  for (const char* name : {"90", "SM_90", "sm_9.0", "sm_090", "sm_80a", "lto_90", "sm_", ""}) {
    EXPECT_FALSE(Target::from_name(name)) << name;
  }
}

std::string only(const base::Strings& items, std::string_view build) {
  Filter filter;
  for (const auto& item : items) {
    filter.add(item);
  }
  return list(filter.apply(parse_targets(build)));
}

TEST(Filter, ANamedScopeStandsInForThePlainTarget) {
  EXPECT_EQ(only({"90a"}, "90,120"), "sm_90a");
  EXPECT_EQ(only({"90a"}, "90,90a"), "sm_90a");
  EXPECT_EQ(only({"90a"}, "80,120"), "");
  EXPECT_EQ(only({"100f"}, "100+ptx"), "sm_100f, compute_100f");
  EXPECT_EQ(only({"90"}, "80,90a"), "sm_90a");
  EXPECT_EQ(only({"compute_90"}, "90+ptx"), "compute_90");
}

TEST(Filter, ComparisonsMustAllHold) {
  EXPECT_EQ(only({}, "75,90"), "sm_75, sm_90");
  EXPECT_EQ(only({">=80", "<100"}, "75,80,90a,100"), "sm_80, sm_90a");
  EXPECT_EQ(only({"> 8.0, <= 9.0"}, "80,86,90,120"), "sm_86, sm_90");
  EXPECT_EQ(only({"75", ">=120"}, "75,80,120"), "sm_75, sm_120");
  EXPECT_TRUE(refuses([] { only({">=90a"}, "90"); }, ErrorKind::usage, "one plain number"));
  EXPECT_TRUE(refuses([] { only({"=>80"}, "90"); }, ErrorKind::usage, "is not a target"));
}

} // namespace
} // namespace cupack::target
