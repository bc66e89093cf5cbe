<configuration>
  <statusListener class="ch.qos.logback.core.status.NopStatusListener"/>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSX,UTC} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <root level="${dimstream.log.level:-OFF}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
