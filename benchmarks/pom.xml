<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.dimstream</groupId>
    <artifactId>dimstream-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>dimstream-benchmarks</artifactId>
  <description>The workload, the baselines and the benchmark that compares them.</description>

  <dependencies>
    <dependency>
      <groupId>io.dimstream</groupId>
      <artifactId>dimstream-sandbox</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-streams-test-utils</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <!-- The compiler warns unless it can see the annotations on the driver's classes. -->
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>3.55.1</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
