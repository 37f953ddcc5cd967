#include "io/graph_file.hpp"

#include "common/application.hpp"
#include "support/parallel.hpp"

namespace {

using apps::io::ColumnChoice;
using apps::io::Edge;
using bsp::World;
using Edges = std::vector<Edge>;
using Refusals = std::vector<std::pair<std::string, std::string>>;

class GraphFile : public test::Parallel {
 protected:
  void expect_edges(World& world, const std::string& text, const Edges& expected,
                    const ColumnChoice& columns = {}) {
    const std::string path = shared_file("e.txt", text);
    try {
      EXPECT_EQ(
          bsp::all_gather(world, apps::io::read_graph(world, path, columns).edges).to_vector(),
          expected)
          << text;
    } catch (const apps::Refusal& refusal) {
      ADD_FAILURE() << refusal.what() << "\n" << text;
    }
  }

  void expect_refusals(const Refusals& cases, const ColumnChoice& columns = {}) {
    on_all_ranks([&](World& world) {
      for (const auto& [text, cause] : cases) {
        const std::string path = shared_file("e.txt", text);
        EXPECT_THAT([&] { return apps::io::read_graph(world, path, columns); },
                    testing::ThrowsMessage<apps::Refusal>(testing::HasSubstr("e.txt:" + cause)))
            << text;
      }
    });
  }
};

ColumnChoice columns(const char* source, const char* target) {
  return std::array<std::string, 2>{source, target};
}

TEST_ON_RANKS(GraphFile, ReadsOneListInAllItsSpellings) {
  on_all_ranks([&](World& world) {
    for (const char* text :
         {"7 2\n30 4\n0 7",
          "# Nodes: 5\r\n# FromNodeId\tToNodeId\r\n7\t2\r\n30\t4\r\n0\t7\r\n",
          "% asym posweighted\n% 3 5 5\n  7   2 1 99\n30 4 0.5 99\n\n% more\n0 7 1,5 99 # last\n",
          "7\t2\n30 4\n0\t7\t\n",
          "7|2\n30|4\n0|7\n",
          "7.0e+00,2\r3.0E1,4\r0,7\r",
          "7 2 {}\n30 4 {'weight': 3, 'kind': 'a; b'}\n0 7 {'weight': 1}\n",
          "7,2,{'a': 1, 'b': 2}\n30,4,{}\n0,7,{}\n",
          ("\xEF\xBB\xBF\"a\",\"b\",\"note\"\r\n\"7\",\"2\",\"x; \"\"y\"\", z\"\r\n,,\r\n30, "
           "4,\r\n0.0,7.0,a 1 2\r\n"),
          "sep=;\nExport of 2024;;\nvon;nach;Gewicht\n7;2;0,5\n;;\n30;4;\n0;7;1;\n",
          "Links from A to B\n\n7 2\n30 4\n0 7\n",
          "# edges from A to B\n7 2 1 1 1\n30 4 1 1 1\n0 7 1 1 1\n",
          "# weight source target\n1 7 2\n5 30 4\n2 0 7\n",
          "Id,Label,Target,Source\n0,\"a, b\",2,7\n1,,4,30\n2,c,7,0\n",
          "time,u,v\n99,7,2\n98,30,4\n97,0,7\n",
          "id,node1,node2\n5,7,2\n6,30,4\n9,0,7\n",
          "tx,receiver,sender\n900,2,7\n901,4,30\n902,7,0\n",
          ":END_ID,:START_ID\n2,7\n4,30\n7,0\n",
          "#NODES 5\n#####\n7;2\n#1;5\n30;4\n0;7\n",
          "source target\n7 2 0.5\n30 4 1\n0 7 2\n"}) {
      expect_edges(world, text, {{7, 2}, {30, 4}, {0, 7}});
    }
    expect_edges(world, "1e+05,1.2e+07\n", {{100'000, 12'000'000}});
    expect_edges(world, "% sym unweighted\n7 2\n", {{7, 2}, {2, 7}});
    expect_edges(world, "0 18446744073709551615\n", {{0, ~std::uint64_t{0}}});
  });
}

TEST_ON_RANKS(GraphFile, PassesOverTheRowNumbersOfPandasAndR) {
  on_all_ranks([&](World& world) {
    for (const char* text :
         {",head,tail\n0,7,2\n5,30,4\n2,0,7\n", "\ta\tb\n0\t7\t2\n1\t30\t4\n2\t0\t7\n",
          ",0,1\n0,7,2\n1,30,4\n2,0,7\n", ",Unnamed: 0,p,q\n0,0,7,2\n1,1,30,4\n2,2,0,7\n",
          "...1,a,b\n1,7,2\n3,30,4\n4,0,7\n", ",a,b\ne1,7,2\ne2,30,4\ne3,0,7\n",
          "\"\",\"V1\",\"V2\"\n\"1\",7,2\n\"2\",30,4\n\"3\",0,7\n",
          "\"head\" \"tail\" \"note\"\n\"4\" 7 2 \"a \\\"b\"\n\"9\" 30 4 NA\n\"2\" 0 7 \"\"\n",
          "V1\tV2\n1\t7\t2\n2\t30\t4\n3\t0\t7\n", "to from\n1 2 7\n2 4 30\n3 7 0\n"}) {
      expect_edges(world, text, {{7, 2}, {30, 4}, {0, 7}});
    }
  });
}

TEST_ON_RANKS(GraphFile, ReadsSmallListsThatResembleOtherFormats) {
  on_all_ranks([&](World& world) {
    for (const char* text : {"1 2\n2 3\n3 1\n", "1 2 5\n2 3 7\n3 1 2\n", "1 2 1\n2 3 1\n3 1 1\n",
                             "1,2,0.5\n2,3,1\n3,1,2\n", "a,b,weight\n1,2,3\n2,3,1\n3,1,2\n"}) {
      expect_edges(world, text, {{1, 2}, {2, 3}, {3, 1}});
    }
    expect_edges(world, "1 2 5\n2 3 7\n3 4 7\n4 5 2\n5 1 4\n",
                 {{1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 1}});
    expect_edges(world, "0,1\n1,0\n", {{0, 1}, {1, 0}});
    expect_edges(world, "2 1\n1 2\n", {{2, 1}, {1, 2}});
    expect_edges(world, "0,1\n2,3\n3,4\n", {{0, 1}, {2, 3}, {3, 4}});
  });
}

TEST_ON_RANKS(GraphFile, ChosenColumnsSettleEveryDoubt) {
  on_all_ranks([&](World& world) {
    const std::string numbered = "0,7,2\n1,30,4\n";
    expect_edges(world, numbered, {{7, 2}, {30, 4}}, columns("2", "3"));
    expect_edges(world, numbered, {{0, 7}, {1, 30}}, columns("1", "2"));
    expect_edges(world, "Title\nday,Paid by,payee\n" + numbered, {{2, 7}, {4, 30}},
                 columns("payee", "paid_by"));
    expect_edges(world, "\"p\" \"q\"\n\"1\" 7 2\n", {{2, 7}}, columns("q", "p"));
    expect_edges(world, "x y 7 2\nx z 30 4\n", {{7, 2}, {30, 4}}, columns("3", "4"));
    expect_edges(world, "3 2\n1 2\n2 3\n", {{3, 2}, {1, 2}, {2, 3}}, columns("1", "2"));
  });
  expect_refusals(
      {{"a,b\n1,2\n",
        "1: --columns asks for 'c', but that is not the name of exactly one of 'a', 'b'"},
       {"1,2\n", "1: --columns asks for 'c', but no line has that name"},
       {"a,c\n1,2\n", "1: --columns asks for column 3, but there are 2"},
       {"a,b,c\n1,2,3\n", "1: --columns asks for one column twice"}},
      columns("c", "3"));
}

TEST_ON_RANKS(GraphFile, BadFileIsNamedWithItsFirstBadLine) {
  expect_refusals(
      {{"1 2\r\n3 4\r\n\r\n5\r\n6 x\r\n",
        "4: the rows are uneven: '5' has 1 field, but line 1 has 2"},
       {"1 x\n3 4\n", "1: 'x' is not a vertex id"},
       {"a,b\nNA,NA\n3,4\n", "2: 'NA' is not a vertex id"},
       {"from,to\nx,y\n3,4\n", "2: 'x' is not a vertex id"},
       {"1,2\n#N/A,4\n", "2: '#N/A' is not a vertex id"},
       {"1;2\n#NV;4\n", "2: '#NV' is not a vertex id"},
       {"1\t2\n#BEZUG!\t4\n", "2: '#BEZUG!' is not a vertex id"},
       {"1,2\n######,4\n", "2: '######' is not a vertex id"},
       {"1,2\n1E+11,4\n", "2: '1E+11' is not a vertex id"},
       {"1,2\n1.23457e+11,4\n", "2: '1.23457e+11' is not a vertex id"},
       {"1 2\n-3 4\n", "2: '-3' is not a vertex id"},
       {"1,2\n1.23457E+11,4\n", "2: '1.23457E+11' is not a vertex id"},
       {"1 2\n18446744073709551616 4\n", "2: '18446744073709551616' is not a vertex id"},
       {"1\t2\t3\n4\t\t5\n", "2: expected two vertex ids"},
       {"4\t\t5\n1\t2\t3\n", "1: expected two vertex ids"},
       {"a,b\nada,bob\nbob,cy\n", "2: 'ada' is not a vertex id"},
       {"1,2\n3;4\n", "2: this row is separated by semicolons, but line 1 by commas"},
       {"1,2,\"two\nlines\"\n", "1: a quote is not closed"}});
}

TEST_ON_RANKS(GraphFile, ThousandsSeparatorsAreNamed) {
  const std::string advice = " is not a vertex id; write ids without thousands separators";
  expect_refusals(
      {{"1;2\n1,234;5,678\n", "2: '1,234'" + advice},
       {"7,654,321\t8,765,432\n", "1: '7,654,321'" + advice},
       {"7,654,321 8,765,432\n", "1: '7,654,321'" + advice},
       {"a\tb\n1 234\t5 678\n", "2: '1 234'" + advice},
       {"1.000;2.000\n", "1: '1.000'" + advice},
       {"\"1,234\",5\n", "1: '1,234'" + advice},
       {"from,to\n1,234,5,678\n", "1: there are 2 column names, but the row below has 4"},
       {"7,654,8,765\n9,876,7,654\n", "1: the ids may have thousands separators"}});
}

TEST_ON_RANKS(GraphFile, WhatHasAnotherReadingIsRefused) {
  const std::string counts = "this row may give the numbers of vertices and edges";
  const std::string matrix = "the file may be an adjacency matrix";
  expect_refusals(
      {{"0 1 2\n1 2\n2\n", "2: the rows are uneven"},
       {"5,6,7\n6,5,\n7,5,\n", "1: the file may be an adjacency list"},
       {"0 1 2\n1 2 3\n2 3 4\n3 4 0\n4 0 1\n", "1: the file may be an adjacency list"},
       {"% a triangle\n3 3\n2 3\n1 3\n1 2\n", "2: the file may be in METIS format"},
       {"4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", "1: the file may be in METIS format"},
       {"9 2\n1 2\n2 8\n", "1: " + counts},
       {"3 9\n1 2\n2 8\n4 5\n", "1: " + counts},
       {"9 9 2\n1 2 0.5\n2 8 1.5\n", "1: " + counts},
       {"9\n1 2\n", "1: expected two vertex ids, but found '9'; if it gives a count"},
       {"0 1 0\n1 0 1\n0 1 0\n", "1: " + matrix},
       {"5,6,7\n0,4,0\n4,0,2\n0,2,0\n", "1: " + matrix},
       {"nodes,edges\n9,2\n1,2\n2,8\n", "2: " + counts},
       {"Edge list sample\n7 2 5\n", "1: the names do not tell"},
       {"Source and target\n7 2 5\n", "1: the names do not tell"},
       {"0,4,9\n2,0,7\n5,3,0\n", "1: " + matrix},
       {",0,1,2\n0,0.0,1.0,0.0\n1,1.0,0.0,1.0\n2,0.0,1.0,0.0\n", "2: " + matrix},
       {"from to\n1 2 5\n2 3 7\n", "1: there are 2 column names, but the row below has 3"},
       {"5 6 7 8 9\n6 7 8 9 5\n", "1: the edges may stand in columns"},
       {"0,7,2\n1,30,4\n", "1: the first column may be row numbers"},
       {"0,70,20\n1,30,40\n3,20,70\n4,40,50\n7,50,30\n", "1: column 1 may be row numbers, keys or"},
       {",X,a,b\n1,2,70,20\n2,4,30,40\n3,5,20,70\n4,8,40,50\n5,9,50,30\n",
        "2: column 2 may be row"},
       {"t i j\n900 70 20\n900 30 40\n900 20 70\n920 40 50\n920 50 30\n", "2: column 1 may be row"},
       {"key,head,tail\n1,7,2\n2,30,4\n", "2: the first column may be row numbers"},
       {"from to\n4 7 2\n9 30 4\n", "1: there are 2 column names, but the row below has 3"},
       {"0,1\n7,8\n8,9\n", "1: this row may be the column numbers that pandas writes"},
       {"from,to,source\n1,2,3\n", "1: the names do not tell which two of the columns"},
       {"vertex,weight\n1,2\n", "1: the names do not tell which two of the columns"},
       {"% bip unweighted\n1 1\n1 2\n", "2: this is a bipartite KONECT graph"}});
}

TEST_ON_RANKS(GraphFile, OtherFormatsAreNamed) {
  const std::string other = ": the file is in another format, ";
  expect_refusals({{"c roads\np sp 2 1\na 1 2 5\n", "2" + other + "DIMACS"},
                   {"*Vertices 2\n*Edges\n1 2\n", "1" + other + "Pajek"},
                   {"Creator \"me\"\ngraph\n[\n", "3" + other + "GML"},
                   {"digraph G {\n1 -> 2\n}\n", "1" + other + "DOT"},
                   {"<?xml version='1.0'?>\n", "1" + other + "XML"},
                   {"DL n=2\nformat = edgelist1\ndata:\n1 2\n", "1" + other + "UCINET"},
                   {"[[1, 2], [2, 3]]\n", "1" + other + "JSON"}});
}

TEST_ON_RANKS(GraphFile, MatrixMarketHasAnEdgeForEachEntry) {
  const std::string banner = "%%MatrixMarket matrix ";
  on_all_ranks([&](World& world) {
    expect_edges(world, banner + "coordinate real general\n3 3 2\n1 2 0\n3 1 -2.5\n",
                 {{1, 2}, {3, 1}});
    expect_edges(world, banner + "coordinate pattern symmetric\n3 3 1\n3 2\n", {{3, 2}, {2, 3}});
    expect_edges(world, banner + "array integer general\n2 2\n0\n5\n0\n0\n", {{2, 1}});
  });
  expect_refusals(
      {{banner + "coordinate pattern general\n2 3 1\n1 2\n", "2: a graph's matrix is square"},
       {"Title\n" + banner + "coordinate pattern general\n",
        "2: a Matrix Market file must start"}});
}

}  // namespace
