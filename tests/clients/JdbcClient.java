import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what a BI tool would ask for. */
public class JdbcClient {
  static List<String> rowsOf(ResultSet rows, String... columns) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (String column : columns) {
        values.add(rows.getString(column).replace("\"", ""));
      }
      lines.add(String.join(" ", values));
    }
    return lines;
  }

  static void print(ResultSet rows, String... columns) throws SQLException {
    System.out.println(String.join("; ", rowsOf(rows, columns)));
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0], "merganser", arguments[1])) {
      DatabaseMetaData about = connection.getMetaData();
      print(about.getCatalogs(), "TABLE_CAT");
      print(about.getSchemas(), "TABLE_SCHEM");
      print(about.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE");
      print(about.getColumns(null, "main", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE");
      print(about.getPrimaryKeys(null, "main", "orders"), "COLUMN_NAME", "KEY_SEQ");
      print(about.getIndexInfo(null, "main", "orders", false, true), "INDEX_NAME", "COLUMN_NAME");
      print(about.getImportedKeys(null, "main", "orders"), "FK_NAME");
      System.out.println(rowsOf(about.getTypeInfo(), "TYPE_NAME").stream().filter("int4"::equals).findAny().get());
      about.getSQLKeywords();
      about.getFunctions(null, "main", "%");
      about.getProcedures(null, "main", "%");
      about.getUDTs(null, null, "%", null);
      about.getTablePrivileges(null, "main", "orders");
      about.getBestRowIdentifier(null, "main", "orders", 0, true);
      about.getDefaultTransactionIsolation();
      about.getMaxColumnNameLength();

      connection.setAutoCommit(false);
      PreparedStatement insert = connection.prepareStatement("INSERT INTO orders (id, code, price) VALUES (?, ?, ?)");
      for (long id = 10; id < 12; ++id) {
        insert.setLong(1, id);
        insert.setString(2, "code " + id);
        insert.setBigDecimal(3, BigDecimal.ONE);
        insert.addBatch();
      }
      System.out.println(Arrays.toString(insert.executeBatch()));
      connection.commit();

      // From the fifth run on, the driver uses a named statement and binary values.
      PreparedStatement query = connection.prepareStatement("SELECT * FROM orders WHERE id = ? AND placed < ?");
      for (int run = 0; run < 8; ++run) {
        query.setInt(1, 1);
        query.setTimestamp(2, Timestamp.valueOf("2025-01-01 00:00:00"));
        print(query.executeQuery(), "id", "price", "placed", "tags");
      }
      Statement paged = connection.createStatement();
      paged.setFetchSize(100);
      System.out.println(rowsOf(paged.executeQuery("FROM range(5000)"), "range").size() + " rows");
      try {
        paged.executeQuery("FROM nowhere");
      } catch (SQLException error) {
        System.out.println(error.getSQLState());
      }
    }
  }
}
