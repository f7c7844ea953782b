<!-- Names the jars of the Java linter, and those that the JVM runner's helpers are checked against. install.sh copies them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>cerebrum</groupId>
  <artifactId>java</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>com.puppycrawl.tools</groupId><artifactId>checkstyle</artifactId><version>12.3.1</version></dependency>
    <dependency><groupId>org.ow2.asm</groupId><artifactId>asm-tree</artifactId><version>9.9.1</version></dependency>
    <dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2.13.2</version></dependency>
    <dependency><groupId>org.junit.platform</groupId><artifactId>junit-platform-launcher</artifactId><version>1.14.2</version></dependency>
  </dependencies>
</project>
